"""What the SVMs weigh: word n-grams, style and layout measures, genre signs, the encoder."""
