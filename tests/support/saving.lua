-- What the tests of saves share: the ways that a save may travel, and small charts.
local cjson = require "cjson"
local dkjson = require "dkjson"
local fsm = require "stackfsm"

local saving = {}

function saving.dkjson(save) return (assert(dkjson.decode(dkjson.encode(save)))) end

-- It keeps 14 digits, makes every number a float, and refuses infinities and lists with long gaps.
function saving.cjson(save) return cjson.decode(cjson.encode(save)) end

saving.trips = { saving.dkjson, saving.cjson, function(save) return save end }

-- Charts of one name, so that each is an edit of any other.
function saving.chart(body) return fsm.chart "sample"(body) end

-- A machine of `edited`, from a save of `m` that has been through JSON.
function saving.load(m, edited, options) return edited:restore(saving.cjson(m:save(options)), options) end

return saving
