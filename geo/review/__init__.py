"""The review desk: what is proposed to curators, what they decide, and taking it back."""
