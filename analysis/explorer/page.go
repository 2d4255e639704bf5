// Package explorer writes a model as one HTML file that works offline, with a slider for each parameter. The file holds
// the model's graph as data, which engine.js runs; plots.js draws, and page.js joins them to the controls.
package explorer

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

//go:embed page.html.tmpl page.css engine.js plots.js page.js
var files embed.FS

const namesInTitle = 3

// content is what page.js reads.
type content struct {
	Program    *program    `json:"program"`
	Parameters []parameter `json:"parameters"`
	Views      []view      `json:"views"`
	Outside    int         `json:"outside"`
	Coverage   float64     `json:"coverage"`
}

// A view is a quantity to show, with the node of its values and those of the roles that describe them.
type view struct {
	Name     string             `json:"name"`
	Axes     []quantity.Axis    `json:"axes,omitempty"`
	Channels []string           `json:"channels"`
	IsInput  bool               `json:"isInput"`
	Node     int                `json:"node"`
	Roles    map[graph.Role]int `json:"roles"`
}

// HTML returns the file, or why the model cannot be shown. An empty title stands for the names of the results. It uses
// up the model, whose input fields come to follow from their priors.
func HTML(m graph.Model, title string) ([]byte, error) {
	c, err := contentOf(m)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, v := range c.Views {
		if !v.IsInput {
			names = append(names, v.Channels...)
		}
	}
	if len(names) > namesInTitle {
		names = append(names[:namesInTitle], "…")
	}
	var page bytes.Buffer
	err = template.Must(template.ParseFS(files, "page.html.tmpl")).Execute(&page, map[string]any{
		"Title":   cmp.Or(title, "Explore "+strings.Join(names, ", ")),
		"Kind":    m.Name,
		"Content": c,
		"Style":   template.CSS(embedded("page.css")),
		"Script":  template.JS(embedded("engine.js") + embedded("plots.js") + embedded("page.js")),
	})
	return page.Bytes(), err
}

func embedded(name string) string {
	text, _ := files.ReadFile(name) // the compiler has checked that it is there
	return string(text)
}

func contentOf(m graph.Model) (c content, err error) {
	vectors, fields, err := expandFields(m.Inputs, m.Priors)
	if err != nil {
		return c, err
	}
	if c.Program, err = newProgram(graph.Nodes(slices.Concat(vectors, fields, m.Results))); err != nil {
		return c, err
	}
	c.Coverage = m.Coverage
	for _, input := range vectors {
		c.Parameters = append(c.Parameters, parametersOf(input, c.Program.nodes[input.Node], m.Priors)...)
	}
	if count := len(c.Parameters); count > maxParameters {
		return c, fmt.Errorf("the model has %d parameters, and a page has room for %d", count, maxParameters)
	}
	for _, port := range slices.Concat(m.Results, fields) {
		node := c.Program.nodes[port.Node]
		switch port.Role {
		case graph.Outside:
			c.Outside = node
		case graph.Value:
			c.Views = append(c.Views, viewOf(port.Quantity, node))
		default:
			c.Views[slices.IndexFunc(c.Views, func(v view) bool { return v.Name == port.Of })].Roles[port.Role] = node
		}
	}
	for i := range fields {
		c.Views[len(c.Views)-1-i].IsInput = true
	}
	return c, nil
}

func viewOf(q quantity.Quantity, node int) view {
	v := view{Name: q.Name, Axes: q.Axes, Node: node, Roles: map[graph.Role]int{}}
	for channel := range q.Channels() {
		v.Channels = append(v.Channels, q.WithUnit(q.ChannelName(channel), channel))
	}
	return v
}
