package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/spec"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name: "schema", Usage: "print the sweep file's JSON Schema, for editors",
		Description: "An editor finds it by this line in a sweep file:\n" +
			"# yaml-language-server: $schema=sweep.schema.json\n" +
			"Example:\n\n   sweep schema -o sweep.schema.json",
		Flags:  []cli.Flag{outputFlag()},
		Action: printSchema,
	}
}

func printSchema(c *cli.Context) error {
	if err := arguments(c, 0, 0); err != nil {
		return err
	}
	text, err := spec.Schema()
	if err != nil {
		return err
	}
	return writeOutput(c, nil, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
