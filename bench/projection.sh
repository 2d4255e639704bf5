#!/usr/bin/env bash
# Tries the projection models on the integral equation where their theory has something to say, and prints the mean
# relative error of each. It needs the stages on the PATH.
set -euo pipefail
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# solve TERMS [FLAG...] makes the training and test sets.
solve() {
	sample-params --problem integral --kl-dim "$1" --n 1000 --seed 1 --out train-params.parquet
	sample-params --problem integral --kl-dim "$1" --n 500 --seed 2 --out test-params.parquet
	for set in train test; do solve-integral --params $set-params.parquet "${@:2}" --out $set.parquet; done
}
train() { train-projection --data train.parquet --input forcing --output solution --steps 8000 "$@" --out model.arrow; }
error() {
	evaluate --model model.arrow --data "$1.parquet" --out errors.parquet --metrics metrics.json
	sed -n 's/^  "field_error": \(.*\),$/\1/p' metrics.json | xargs printf '%.1e'
}

for terms in 2 4 12; do
	solve $terms
	for centres in 2 4 8 16 64 256; do
		train --kind leray-schauder --centres $centres
		echo "Leray-Schauder, $terms terms, $centres centres: $(error test)"
	done
done

# These coefficients are uniform on [-2, 2], twice as wide as those of the training set.
awk 'BEGIN { srand(3); for (i = 1; i <= 500 * 12; i++) printf "%.6f%s", 4 * rand() - 2, i % 12 ? " " : "\n" }' >wide.txt
import-data --vector z=wide.txt --out wide-params.parquet
solve-integral --params wide-params.parquet --out wide.parquet
for fixed_point in false true; do
	train --fixed-point=$fixed_point
	echo "Polynomial, --fixed-point=$fixed_point: $(error test), and $(error wide) on forcings twice as large"
done

solve 12 --layer 0.001 --spacing gauss
for weight in learned fixed; do
	train --degree 15 --weight $weight
	echo "Boundary layer of 0.001, $weight weight: $(error test)"
done
