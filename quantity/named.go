package quantity

import (
	"encoding/json"
	"slices"
	"unique"
)

// A NamedNumber is a choice with its weight, or a parameter with its correlation.
type NamedNumber struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// NamedNumbers is a list that never changes and that == compares, unlike a slice. The zero value is empty.
type NamedNumbers struct{ first unique.Handle[link] }

type link struct {
	NamedNumber
	rest any // NamedNumbers
}

// ListOf returns the items as a list.
func ListOf(items ...NamedNumber) (list NamedNumbers) {
	for _, item := range slices.Backward(items) {
		list = NamedNumbers{unique.Make(link{item, list})}
	}
	return list
}

// All yields the items with their positions.
func (l NamedNumbers) All(yield func(int, NamedNumber) bool) {
	for i := 0; l != (NamedNumbers{}) && yield(i, l.first.Value().NamedNumber); i++ {
		l, _ = l.first.Value().rest.(NamedNumbers)
	}
}

// Items returns the list as a slice.
func (l NamedNumbers) Items() (items []NamedNumber) {
	for _, item := range l.All {
		items = append(items, item)
	}
	return items
}

// Names returns the name of each item.
func (l NamedNumbers) Names() (names []string) {
	for _, item := range l.All {
		names = append(names, item.Name)
	}
	return names
}

// MarshalJSON writes the Items.
func (l NamedNumbers) MarshalJSON() ([]byte, error) { return json.Marshal(l.Items()) }

// UnmarshalJSON reads them.
func (l *NamedNumbers) UnmarshalJSON(text []byte) error {
	var items []NamedNumber
	err := json.Unmarshal(text, &items)
	*l = ListOf(items...)
	return err
}
