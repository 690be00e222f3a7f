from openclio.openclio import run

run()
