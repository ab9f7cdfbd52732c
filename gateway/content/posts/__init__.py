"""What is particular to posts: their dates, their order in lists, what can go wrong, and who sees them."""
