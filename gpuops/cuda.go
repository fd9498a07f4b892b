//go:build cuda

package gpuops

import (
	_ "embed"
	"encoding/binary"
	"fmt"
)

// The same kernels, built twice. `make ptx` rebuilds them.
var (
	//go:embed ptx/compute_50.ptx
	fp32PTX string
	//go:embed ptx/compute_80.ptx
	tf32PTX string
)

// The compute capabilities of the two builds.
const fp32Major, tf32Major = 5, 8

// CUDAOptions is how a card runs programs. Results do not depend on it.
type CUDAOptions struct {
	// Sync waits after each kernel and uses no graphs, so that a failure's Op
	// is the kernel that caused it. It is many times slower.
	Sync bool
}

// OpenCUDA opens the first card of CUDA_VISIBLE_DEVICES. The caller has locked
// its OS thread, and makes every call on the device from it.
//
// Errors from the driver are *failure.Failure. After any but out_of_memory,
// every call on the device returns that first one.
func OpenCUDA(opts CUDAOptions) (*Device, error) {
	b := &cudaBackend{
		options:  opts,
		modules:  map[string]module{},
		tables:   map[*Table]cudaTable{},
		programs: map[*Program]*cudaProgram{},
	}
	if err := b.open(fp32Major); err != nil {
		return nil, err
	}
	return &Device{b}, nil
}

type cudaBackend struct {
	driver
	options  CUDAOptions
	modules  map[string]module // by PTX; each is compiled when first needed
	streams  []stream
	tables   map[*Table]cudaTable
	programs map[*Program]*cudaProgram
}

func (b *cudaBackend) tensorCores() bool { return b.major >= tf32Major }

type cudaBlock struct {
	driver *driver
	base   devicePtr
}

func (b *cudaBackend) alloc(bytes int64) (block, error) {
	p, err := b.malloc(bytes)
	if err != nil {
		return nil, err
	}
	if err := b.zero(p, bytes); err != nil {
		b.free(p)
		return nil, err
	}
	return cudaBlock{&b.driver, p}, nil
}

func (b cudaBlock) read(dst []float32, offset int64) error {
	return toHost(b.driver, dst, b.base+devicePtr(4*offset))
}

func (b cudaBlock) write(offset int64, src []float32) error {
	return toDevice(b.driver, b.base+devicePtr(4*offset), src)
}

func (b cudaBlock) free() { b.driver.free(b.base) }

type cudaTable struct {
	values, labels devicePtr
	stride         int // in values; a multiple of 16 bytes
}

func (b *cudaBackend) upload(t *Table) (func(), error) {
	var c cudaTable
	var err error
	switch {
	case t.bytes():
		c.stride = roundUp(t.data.Cols, 16)
		c.values, err = clone(&b.driver, padRows(t.data.Bytes, t.data.Cols, c.stride))
	case t.tokens():
		c.stride = roundUp(t.data.Cols, 4)
		c.values, err = clone(&b.driver, padRows(t.data.Tokens, t.data.Cols, c.stride))
	default:
		c.stride = roundUp(t.data.Cols, 4)
		c.values, err = clone(&b.driver, padRows(t.data.Floats, t.data.Cols, c.stride))
	}
	if err != nil {
		return nil, err
	}
	switch {
	case len(t.data.Labels) > 0:
		c.labels, err = clone(&b.driver, t.data.Labels)
	case len(t.data.Targets) > 0:
		c.labels, err = clone(&b.driver, t.data.Targets)
	}
	if err != nil {
		b.free(c.values)
		return nil, err
	}
	b.tables[t] = c
	return func() {
		b.free(c.values)
		b.free(c.labels)
		delete(b.tables, t)
	}, nil
}

// cudaProgram is a Program as kernel launches.
type cudaProgram struct {
	passes  []cudaPass
	opNames []string  // by the ops' numbers
	args    devicePtr // of all the ops
	advance function
	lanes   []*lane
}

type cudaPass struct {
	steps   int
	kernels []kernel
}

type kernel struct {
	name     string
	function function
	blocks   int // for each member
	argsAt   int // in the program's args
}

func (b *cudaBackend) module(precision Precision) (module, error) {
	ptx := fp32PTX
	if precision == TF32 && b.tensorCores() {
		ptx = tf32PTX
	}
	if m, ok := b.modules[ptx]; ok {
		return m, nil
	}
	m, err := b.load(ptx)
	if err == nil {
		b.modules[ptx] = m
	}
	return m, err
}

func (b *cudaBackend) compile(p *Program) (func(), error) {
	m, err := b.module(p.precision)
	if err != nil {
		return nil, err
	}
	c := &cudaProgram{}
	if c.advance, err = b.function(m, "advance"); err != nil {
		return nil, err
	}
	var args []byte
	for _, pass := range p.passes {
		compiled := cudaPass{steps: pass.Steps()}
		for _, op := range pass.Ops {
			call := op.(cudaOp).cuda(b, headerArgs{Op: int32(len(c.opNames)), Rows: int32(pass.Rows), Batch: int32(pass.Batch)})
			k := kernel{name: call.kernel, blocks: call.blocks, argsAt: len(args)}
			if k.function, err = b.function(m, k.name); err != nil {
				return nil, err
			}
			if args, err = binary.Append(args, binary.NativeEndian, call.args); err != nil {
				return nil, fmt.Errorf("%s: %w", op.name(), err)
			}
			compiled.kernels = append(compiled.kernels, k)
			c.opNames = append(c.opNames, op.name())
		}
		c.passes = append(c.passes, compiled)
	}
	if len(args) > 0 {
		if c.args, err = clone(&b.driver, args); err != nil {
			return nil, err
		}
	}
	b.programs[p] = c
	return func() {
		for _, l := range c.lanes {
			l.release()
		}
		b.free(c.args)
		delete(b.programs, p)
	}, nil
}
