-- A game with no window, which tests/checks/love.sh packs and starts in several ways.
function love.conf(game)
  game.identity = "paths"
  for name in pairs(game.modules) do game.modules[name] = name == "event" or name == "data" end
end

function love.errorhandler(problem)
  print(problem)
  os.exit(1)
end
