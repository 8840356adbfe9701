"""Settings of the Hugging Face client, which the engines and the scores share."""
