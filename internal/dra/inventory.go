// Package dra counts the GPUs that Dynamic Resource Allocation offers and that pods claim. It only
// counts: the scheduler's own plugin chooses the devices.
package dra

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/describe"
)

var (
	gpuDriverName = regexp.MustCompile(`^(gpu|gaudi)\.`)
	// Drivers' own classes all select this way. Evaluating a selector would need a device to try it
	// on, and a sleeping node has none.
	selectsDriver = regexp.MustCompile(`device\.driver\s*==\s*["']([^"']+)["']`)
	selectsMIG    = regexp.MustCompile(`==\s*["']mig["']`)
)

type class struct {
	driver   string          // Empty if its selectors name none.
	resource v1.ResourceName // Its extended resource, if any.
	slices   int64           // The least that one of its devices is worth, if they are GPUs.
}

func (c class) isNamedGPU() bool {
	return describe.GPUSlices(c.resource) > 0 || strings.HasSuffix(string(c.resource), "/gpu")
}

// Inventory is what the resource API says. It is not safe for concurrent use.
type Inventory struct {
	classes   map[string]class
	drivers   map[string]bool                                 // Those that a class calls GPUs.
	resources map[v1.ResourceName]class                       // The extended resources that stand for GPU classes.
	slices    map[string]map[string]*resourcev1.ResourceSlice // By node and name.
	claims    map[types.NamespacedName]*resourcev1.ResourceClaim
	templates map[types.NamespacedName]*resourcev1.ResourceClaimTemplate
}

// NewInventory makes an empty one, which counts nothing.
func NewInventory() *Inventory {
	return &Inventory{
		classes:   map[string]class{},
		slices:    map[string]map[string]*resourcev1.ResourceSlice{},
		claims:    map[types.NamespacedName]*resourcev1.ResourceClaim{},
		templates: map[types.NamespacedName]*resourcev1.ResourceClaimTemplate{},
	}
}

// SetClass may change any node's and any pod's count.
func (i *Inventory) SetClass(object *resourcev1.DeviceClass) {
	read := class{resource: v1.ResourceName(ptr.Deref(object.Spec.ExtendedResourceName, "")), slices: describe.SlicesPerGPU}
	for _, selector := range object.Spec.Selectors {
		expression := ptr.Deref(selector.CEL, resourcev1.CELDeviceSelector{}).Expression
		if match := selectsDriver.FindStringSubmatch(expression); match != nil {
			read.driver = match[1]
		}
		if selectsMIG.MatchString(expression) {
			read.slices = 1
		}
	}
	if named := describe.GPUSlices(read.resource); named > 0 {
		read.slices = named
	}
	i.classes[object.Name] = read
	i.indexClasses()
}

// RemoveClass may do so too.
func (i *Inventory) RemoveClass(object *resourcev1.DeviceClass) {
	delete(i.classes, object.Name)
	i.indexClasses()
}

func (i *Inventory) indexClasses() {
	i.drivers, i.resources = map[string]bool{}, map[v1.ResourceName]class{}
	for _, class := range i.classes {
		if class.isNamedGPU() {
			i.drivers[class.driver] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(i.classes)) {
		if class := i.classes[name]; class.isNamedGPU() || (class.driver != "" && i.isGPUDriver(class.driver)) {
			i.resources[resourceOfClass(name)] = class
			if class.resource != "" {
				i.resources[class.resource] = class
			}
		}
	}
}

// Every class has an extended resource of this name, beside any of its own.
func resourceOfClass(name string) v1.ResourceName {
	return v1.ResourceName(resourcev1.ResourceDeviceClassPrefix + name)
}

func (i *Inventory) isGPUDriver(driver string) bool {
	return i.drivers[driver] || gpuDriverName.MatchString(driver)
}

// NodeOf is empty for devices that belong to no one node, which are not counted.
func NodeOf(slice *resourcev1.ResourceSlice) string { return ptr.Deref(slice.Spec.NodeName, "") }

// SetSlice may change the count of its node, and of the pods there.
func (i *Inventory) SetSlice(slice *resourcev1.ResourceSlice) {
	node := NodeOf(slice)
	if i.slices[node] == nil {
		i.slices[node] = map[string]*resourcev1.ResourceSlice{}
	}
	i.slices[node][slice.Name] = slice
}

// RemoveSlice may do so too.
func (i *Inventory) RemoveSlice(slice *resourcev1.ResourceSlice) {
	node := NodeOf(slice)
	if delete(i.slices[node], slice.Name); len(i.slices[node]) == 0 {
		delete(i.slices, node)
	}
}

// KeyOf names a claim or a template.
func KeyOf(object interface {
	GetNamespace() string
	GetName() string
}) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// SetClaim may change the count of the pods that use it.
func (i *Inventory) SetClaim(claim *resourcev1.ResourceClaim) { i.claims[KeyOf(claim)] = claim }

// RemoveClaim may do so too.
func (i *Inventory) RemoveClaim(claim *resourcev1.ResourceClaim) { delete(i.claims, KeyOf(claim)) }

// SetTemplate may change the count of the pods whose claims are not made yet.
func (i *Inventory) SetTemplate(template *resourcev1.ResourceClaimTemplate) {
	i.templates[KeyOf(template)] = template
}

// RemoveTemplate may do so too.
func (i *Inventory) RemoveTemplate(template *resourcev1.ResourceClaimTemplate) {
	delete(i.templates, KeyOf(template))
}
