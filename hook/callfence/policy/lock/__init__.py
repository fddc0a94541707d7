"""`callfence.lock`: the reviewed rules that sentences were compiled into."""
