from tagrank._cli import main

main(prog_name="tagrank")
