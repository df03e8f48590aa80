-- LÖVE's settings.
function love.conf(config)
  config.identity = "stackfsm-fireflies"
  config.window.title = "Fireflies"
  config.window.width, config.window.height = 960, 540
  config.modules.audio = false
end
