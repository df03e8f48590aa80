// Lets a program that Emscripten built see Node's environment variables.
Module.preRun = () => typeof ENV === "object" && Object.assign(ENV, process.env);
