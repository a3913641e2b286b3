"""Safe HTTP: the client, the address guard, bodies, errors and robots.txt."""
