"""Finding the article's body in a page, and clearing the boilerplate from it."""
