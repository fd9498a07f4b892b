package executor

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/sweep/sweep/internal/device"
)

// cards is a slot's devices and their locks.
type cards struct {
	devices []device.Device
	locks   []*device.Lock
}

func (c *cards) cpu() bool { return c.devices[0].IsCPU() }

// acquire takes all the locks or none, and says why not.
func (c *cards) acquire() (reason string, err error) {
	if c.cpu() || c.locks != nil {
		return "", nil
	}
	for _, d := range c.devices {
		lock, err := device.TryLock(d.ID)
		if lock == nil {
			c.release()
			return fmt.Sprintf("another sweep has %s", d.Label()), err
		}
		c.locks = append(c.locks, lock)
	}
	return "", nil
}

func (c *cards) release() {
	for _, lock := range c.locks {
		lock.Release()
	}
	c.locks = nil
}

// files are the locks, for a child to inherit: a card is then not free for as
// long as anything that was started on it lives.
func (c *cards) files() []*os.File {
	var files []*os.File
	for _, lock := range c.locks {
		files = append(files, lock.File())
	}
	return files
}

// visible is the value of CUDA_VISIBLE_DEVICES that pins a child to these
// cards. On the CPU it hides every GPU.
func (c *cards) visible(byIndex bool) string {
	var ids []string
	for _, d := range c.devices {
		switch {
		case d.IsCPU():
		case byIndex && !d.IsMIG():
			ids = append(ids, strconv.Itoa(d.Ordinal))
		default:
			ids = append(ids, d.ID)
		}
	}
	return strings.Join(ids, ",")
}
