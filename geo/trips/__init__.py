"""The stops of an album's trip: guessed, corrected, and checked all at once."""
