Found[p]
