name: Trajectory analysis
description: >
  A whole latent class trajectory analysis, from the data to the GRoLTS supplement.
create_dir: false
