from dolencia.cli import main

main(prog_name="dolencia")
