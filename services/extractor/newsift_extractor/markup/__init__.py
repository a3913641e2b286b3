"""From bytes to the lines of text that a reader sees, each with the part of the page it is in."""
