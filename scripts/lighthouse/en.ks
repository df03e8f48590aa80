; The Last Lamp: a short story. Play it with: stackfsm play scripts/lighthouse/en.ks
; For Japanese, add: --language scripts/lighthouse/ja.json
[macro name=option]
[glink text=%text target=%to]
[endmacro]

[eval exp="f.oil = 2; f.knows_signal = false"]

The power failed at nine, and the great lamp went out with it.[l][r]
You have kept this lighthouse for exactly one day.[p]

#Ines
That's the ferry's horn.[l] She's early, and she can't see the reef.[p]

#
The old keeper has her ankle up on a chair. She pushes a storm lantern across the table, and [emb exp="f.oil"] flasks of oil.[p]

#Ines
It's a hundred and twelve steps. Anything you want to ask, ask it now.
[option text="Ask how to signal a ship" to=*ask]
[option text="Take the lantern and run" to=*stairs]
[s]

*ask|What Ines knows
[eval exp="f.knows_signal = true"]
#Ines
Two short, one long. It means: you are running into danger.[l][r]
My mother sent it once with a tea tray.[p]

*stairs|The stairs
#
Halfway up, something scrapes in the dark behind the storeroom door.
[option text="Spend a flask of oil, and look" to=*storeroom]
[option text="Keep climbing" to=*gallery]
[s]

*storeroom
[eval exp="f.oil -= 1"]
It is the cat, walking in circles on a silver tea tray.[l] You take the tray. The cat follows, to complain.[p]

*gallery|The gallery
At the top the wind leans on the glass. Far below, a row of yellow windows is sliding towards the rocks.[p]

[if exp="f.oil == 2"]
You pour in both flasks and set the lantern inside the great lens.[wait time=600] A beam walks out across the water.[p]
[elsif exp="f.knows_signal"]
One flask makes a small flame. You catch it in the tray and tilt it at the sea:[wait time=400] short,[wait time=400] short,[wait time=400] long.[p]
[else]
One flask makes a small flame. You have no idea what to spell with it, so you beat the tray on the railing until your arms give out.[p]
[endif]

For a long moment, nothing changes.[l] Then, one by one, the yellow windows turn away.[p]

[eval exp="sf.nights += 1"]
#Ines
[if exp="f.oil == 2"]
Not bad. Tomorrow I'll show you where the generator is.[p]
[else]
Not bad. Bring the tray down with you; I've made tea.[p]
[endif]

#
[if exp="sf.nights > 1"]
You have brought the ferry home [emb exp="sf.nights"] times.[p]
[endif]
