package mcmc

import (
	"context"
	"math"
)

// FewestWarmup is the shortest warm-up that has room for its windows.
const FewestWarmup = 100

// warmUp fits the metric over windows that double in length, then only the step, which it returns.
func warmUp(ctx context.Context, k kernel, transitions int, acceptance float64, advance func(n int)) float64 {
	const firstWindow = 12
	last := transitions / 4
	step := k.learn(nil, 1)
	left := transitions - last
	for length := firstWindow; left > 0 && ctx.Err() == nil; length *= 2 {
		if left < 3*length {
			length = left
		}
		var window []State
		step = tune(ctx, k, length, step, acceptance, func(next *State) {
			window = append(window, next.clone())
			advance(1)
		})
		step = k.learn(window, step)
		left -= length
	}
	return tune(ctx, k, last, step, acceptance, func(*State) { advance(1) })
}

// tune runs the chain, and seeks the step of the wanted mean acceptance by dual averaging (Hoffman and Gelman 2014).
func tune(ctx context.Context, k kernel, transitions int, step, wanted float64, visit func(*State)) float64 {
	const shrinkage, delay, forgetting = 0.1, 10, 0.75
	centre, shortfall, logMean := math.Log(2*step), 0.0, math.Log(step)
	for t := 1.0; t <= float64(transitions) && ctx.Err() == nil; t++ {
		next, acceptance, _ := k.transition(step)
		visit(next)
		shortfall += (wanted - acceptance - shortfall) / (t + delay)
		logStep := centre - math.Sqrt(t)/shrinkage*shortfall
		logMean += (logStep - logMean) * math.Pow(t, -forgetting)
		step = math.Exp(logStep)
	}
	return math.Exp(logMean)
}
