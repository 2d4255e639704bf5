// Command serve-model answers requests for predictions and gradients over HTTP.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/explorer"
	"fnmflow/analysis/surrogate"
	"fnmflow/analysis/umbridge"
	"fnmflow/quantity"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("serve-model",
		"Serves a model's predictions and gradients over HTTP, by the UM-Bridge protocol, until it is interrupted. "+
			"It prints its address once it is ready, where a browser finds the page of export-page.",
		"serve-model --model model.arrow --port 4242")
	models := stage.Inputs("model", "model `file`; repeat it for an ensemble, which predicts their mean and spread")
	formulas := stage.Formulas()
	port := stage.Flags.Uint16("port", 4242, "`number` of the port to listen on; 0 takes any that is free")
	host := stage.Flags.String("host", "127.0.0.1",
		"`address` to listen on; with 0.0.0.0, anyone who can reach this machine can use and copy the model")
	names := stage.Flags.StringArray("allow-host", nil,
		"further `name` by which clients call this machine, as behind a proxy; may be repeated")
	stage.Run(func(ctx context.Context) error {
		if *host == "" {
			return cli.Usagef("--host is empty; leave it out for this machine alone, or give 0.0.0.0 for all")
		}
		ensemble, err := surrogate.Load(*models, false)
		if err != nil {
			return err
		}
		ensemble.Formulas = *formulas
		model, err := umbridge.Open(ensemble, stage.Threads())
		if err != nil {
			return err
		}
		defer model.Close()
		server := umbridge.Server{Model: model, Names: append(*names, *host)}
		server.Page = sync.OnceValues(func() ([]byte, error) {
			recorded, err := ensemble.Export(surrogate.UsualCoverage)
			if err != nil {
				return nil, err
			}
			return explorer.HTML(recorded, "")
		})
		return serve(ctx, server, net.JoinHostPort(*host, fmt.Sprint(*port)))
	})
}

func serve(ctx context.Context, server umbridge.Server, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another --port or --host", err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		logrus.Warn("anyone who can reach this machine can use and copy the model: there is no password or encryption")
		if name, err := os.Hostname(); err == nil {
			server.Names = append(server.Names, name)
		}
	}
	for _, name := range []string{umbridge.Forward, umbridge.Checked} {
		logrus.Infof("the model %q takes %s, and gives %s",
			name, quantity.Describe(server.Model.Inputs), quantity.Describe(server.Model.Outputs[name]))
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return server.Serve(ctx, listener)
}
