from callclass.cli.main import run

run()
