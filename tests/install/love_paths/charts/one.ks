[jump storage="two.ks"]
