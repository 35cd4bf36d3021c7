# Parameters for the nodes, whether they share a process or not. docs/nodes.md lists them all.
/**/camera:
  ros__parameters:
    source: sim
    width: 1280
    height: 960
    fov_deg: 70.0

/**/retina:
  ros__parameters:
    retina: 50k
    backend: auto
    cortex: compact
    fov_deg: 70.0  # used only while there is no camera_info

/**/tracker:
  ros__parameters:
    provider: auto

/**/gaze:
  ros__parameters:
    gain: 8.0

/**/pan_tilt:
  ros__parameters:
    head: sim
    delay: 0.06
    timeout: 0.3
