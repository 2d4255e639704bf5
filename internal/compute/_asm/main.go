// Command _asm generates the vector kernels of package kernel. It is a module of its own, so that the product does not
// depend on avo.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
)

func main() {
	flags := flag.NewFlagSet("_asm", flag.ExitOnError)
	dir := flags.String("dir", ".", "folder of package kernel")
	_ = flags.Parse(os.Args[1:])
	err := errors.Join(generateX86(*dir), generateX86Double(*dir), generateNEON(*dir), generateNEONDouble(*dir))
	if err != nil {
		log.Fatal(err)
	}
}
