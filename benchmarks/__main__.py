from benchmarks.interfaces import main

main()
