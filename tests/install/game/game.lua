-- A game that uses the module: a crowd, on the fastest kernel that there is.
local crowd = require("guard"):crowd()
for _ = 1, 100 do crowd:spawn() end
crowd:update(6)
print(crowd:count("chase") .. " chase")
