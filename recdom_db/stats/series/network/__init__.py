"""What a network of stations can tell of a new set of treatments, with and without each of them."""
