package optimization

import (
	"strings"
	"testing"

	"fnmflow/analysis/response"
	"fnmflow/quantity"
)

func TestParseGoal(t *testing.T) {
	s := &response.Surrogate{Observables: []quantity.Quantity{
		{Name: "y", Components: []int{7}, Labels: []string{"flow (m/s)", "mass", "a", "a/b", "b/c", "c", "P(T>=1)"}},
		{Name: "k", Components: []int{2, 2}},
	}}
	s.Names = quantity.ColumnNames(s.Observables)
	for _, c := range []struct{ objective, constraint, want string }{
		{"flow (m/s)", "", "least flow (m/s)"},
		{"Flow (m/s) / y[1]", " mass <= 1e3 ", "least flow (m/s)/mass with mass <= 1000"},
		{"k[0][1]/k[1][1]", "P(T>=1)>=-0.5", "least k[0][1]/k[1][1] with P(T>=1) >= -0.5"},
		{"a/b / c", "", "least a/b/c"},
		{"a/b/c", "", "put blanks around the slash"},
		{"dreg", "", `no observable "dreg"`},
		{"a", "mass<3;c > 1", "least a with mass <= 3 and c >= 1"},
		{"a", "P(mass>3)<=0.01", "name the parameters that scatter"},
		{"a", "P(mass>3)<=5", "must be from 1e-06 to 0.5"},
		{"a", "mass=3", "write 'NAME<=VALUE'"},
		{"a", "mass<=nan", `"nan" is not a finite number`},
		{"a", "mass<=3,5", `"3,5" is not a finite number`},
		{"a", "mass<=3;mass>=3", "leave no room"},
		{"a", "mass>=4;mass<=3", "leave no room"},
	} {
		constraints := strings.FieldsFunc(c.constraint, func(r rune) bool { return r == ';' })
		goal, err := Wish{Minimize: []string{c.objective}, Constraints: constraints}.Parse(s)
		if err == nil && goal.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q under %q gives %q and error %v, want %q", c.objective, c.constraint, goal, err, c.want)
		}
	}
}
