// Command machine is the hardware that the virtual nodes lack: GPUs, a BMC and a known clock rate.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
)

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "gpus":
		log.Fatal(offerGPUs())
	case len(args) == 1 && args[0] == "clock":
		fmt.Println(clockKHz())
	case len(args) == 6 && args[0] == "webhook":
		http.Handle("/{node}", &webhook{script: args[4], dir: args[5]})
		log.Fatal(http.ListenAndServeTLS(args[1], args[2], args[3], nil))
	default:
		log.Fatal("usage: machine gpus | clock | webhook ADDRESS CERTIFICATE KEY CLUSTER_SH DIR")
	}
}

// webhook is the power webhook of docs/reference/sleep.md, for cluster.sh's machines.
type webhook struct {
	script, dir string
	mutex       sync.Mutex
}

func (h *webhook) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	order := struct{ Power string }{"power"}
	if request.Method == http.MethodPost {
		if err := json.NewDecoder(request.Body).Decode(&order); err != nil || order.Power != "on" && order.Power != "off" {
			http.Error(reply, "the power must be on or off", http.StatusBadRequest)
			return
		}
		log.Println(request.PathValue("node"), order.Power)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	said, err := exec.Command(h.script, order.Power, h.dir, request.PathValue("node")).CombinedOutput()
	if err != nil {
		http.Error(reply, string(said), http.StatusInternalServerError)
		return
	}
	fmt.Fprintf(reply, `{"version": 1, "power": %q}`, strings.TrimSpace(string(said)))
}
