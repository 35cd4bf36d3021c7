# A frame's size and intrinsics, after any binning or region of interest.
uint32 width   # px
uint32 height  # px
float64 fx     # px
float64 fy     # px
float64 cx     # px; (0, 0) is the centre of the top-left pixel
float64 cy     # px
