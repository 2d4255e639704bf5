package fnm_test

import (
	"fmt"
	"log"

	"fnmflow/fnm"
)

func ExampleLoad() {
	model, err := fnm.Load("model.arrow")
	if err != nil {
		log.Print(err)
		return
	}
	predictor, err := model.NewPredictor(fnm.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer predictor.Close()

	z, moments := make([]float64, predictor.Inputs[0].Size()), make([]float64, predictor.Outputs[0].Size())
	fmt.Println(predictor.Predict([][]float64{moments}, [][]float64{z}), moments)
}
