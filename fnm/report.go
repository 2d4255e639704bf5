package fnm

// The diagnostics that a model may report for each row. [Predictor.Diagnostics] lists those that it has.
const (
	// Residual is that of a fixed-point model's projected equation, relative to the size of its terms.
	Residual = "residual"
	// SpectralGap is the distance from 1 to the nearest eigenvalue of the derivative of the learned T at the solution.
	SpectralGap = "spectral_gap"
	// ProjectionNorm is the L2 norm of that equation's projection, and the same for all rows.
	ProjectionNorm = "projection_norm"
	// NetDistance is the distance from an input to the nearest centre of a Leray-Schauder model's net, over ε.
	NetDistance = "net_distance"
	// OutsideNet is 1 if that is 1 or more, and otherwise 0.
	OutsideNet = "outside_net"
)

// A Report is what a model says about its prediction for one row.
type Report struct {
	// Failure, if not empty, says why there is no prediction. The row's outputs are then NaN.
	Failure string
	// Warning, if not empty, says why the prediction deserves little trust.
	Warning string
	// Values has one for each of the predictor's Diagnostics, also if the row failed.
	Values []float64
}
