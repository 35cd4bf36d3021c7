version: 1
fov_deg: 62.0
command_delay: 0.06
video_delay: 0.11
pan:
  shares: [-1.0, -0.1, 0.1, 1.0]
  rates: [1.5, 0.1, -0.1, -1.5]
  radians: 1.4
  offset: 0.1
tilt:
  shares: [-1.0, -0.1, 0.1, 1.0]
  rates: [1.5, 0.1, -0.1, -1.5]
  radians: 1.4
  offset: 0.1
zoom_shares: [0.0, 1.0]
magnifications: [1.0, 4.0]
