"""Settings of the Hugging Face client, which the engines, the scores and training share."""
