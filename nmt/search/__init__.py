"""Ways of choosing a translation. Each sees only the `Decoder` interface."""
