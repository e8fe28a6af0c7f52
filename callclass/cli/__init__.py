"""The command line: the only user of click and tqdm. Heavy imports wait inside each command."""
