"""The stages of a pipe. Only this package knows that rows may bring tokens or features."""
