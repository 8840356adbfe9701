"""The engines. `contract` says what one is, and `registry` what each can do."""
