"""Code that several test tiers share."""
