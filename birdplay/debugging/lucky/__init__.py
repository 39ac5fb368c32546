"""Find a few changed rows on which an answer that passes and its gold differ."""
