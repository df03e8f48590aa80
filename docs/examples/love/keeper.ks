; What the keeper says. Expressions see the variables of scenes.lua.

#Keeper
The wind has blown every firefly out of the old tree.[l] They will follow your lantern, if you go slowly.[p]
How many can you bring home tonight?
[glink text="A few thousand" target=*few]
[glink text="Nearly all of them" target=*most]
[s]

*few
[eval exp="goal = 5000"]
[jump target=*go]

*most
[eval exp="goal = 15000"]

*go
Then lead [emb exp="goal"] to the tree.[l] And don't clap: it frightens them.[p]
[jump target=*end]

*thanks
#Keeper
[emb exp="home"] of them, in [emb exp="floor(seconds)"] seconds. Look at it shine![p]

*end
