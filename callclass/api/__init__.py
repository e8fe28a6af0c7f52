"""What `import callclass` offers: keywords and paths become what the library takes."""
