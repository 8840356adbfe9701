"""The recognisers behind the engine contract, so that they run wherever an engine can."""
