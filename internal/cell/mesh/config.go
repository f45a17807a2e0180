package mesh

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// Config is the Sidecars, PeerAuthentications, ProxyConfigs and DestinationRules of some namespaces.
type Config struct {
	// Notes are sentences on what was read and what could not be.
	Notes     []string
	documents []string
}

// ReadAll reads every namespace.
func (c *Client) ReadAll(ctx context.Context) Config {
	var config Config
	c.read(ctx, metav1.NamespaceAll, &config)
	return config
}

// ReadAround reads one namespace and the mesh's root namespace, whose settings apply to all.
func (c *Client) ReadAround(ctx context.Context, namespace string) Config {
	var config Config
	planes, err := c.controlPlanes(ctx)
	config.noteGap(err)
	namespaces := []string{namespace}
	for _, plane := range planes {
		root, err := c.rootNamespace(ctx, plane)
		config.noteGap(err)
		if !slices.Contains(namespaces, root) {
			namespaces = append(namespaces, root)
		}
	}
	for _, name := range namespaces {
		c.read(ctx, name, &config)
	}
	return config
}

// rootNamespace reads the mesh's root namespace. If none is set, or it fails, it returns the control plane's own.
func (c *Client) rootNamespace(ctx context.Context, plane controlPlane) (string, error) {
	name := settingsName
	if plane.revision != defaultRevision {
		name += "-" + plane.revision
	}
	var settings struct {
		RootNamespace string `json:"rootNamespace"`
	}
	stored, err := c.core.CoreV1().ConfigMaps(plane.namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		err = yaml.Unmarshal([]byte(stored.Data["mesh"]), &settings)
	}
	if err != nil {
		return plane.namespace, fmt.Errorf("the ConfigMap %s, so the root namespace is taken to be %s: %w", name, plane.namespace, err)
	}
	return cmp.Or(settings.RootNamespace, plane.namespace), nil
}

func (c *Client) read(ctx context.Context, namespace string, config *Config) {
	place := " in " + cmp.Or(namespace, "all namespaces")
	everything := metav1.ListOptions{}

	// This client returns a list also when it fails.
	sidecars, err := c.networking.Sidecars(namespace).List(ctx, everything)
	add(config, "Sidecars"+place, sidecars.Items, err)
	authentications, err := c.security.PeerAuthentications(namespace).List(ctx, everything)
	add(config, "PeerAuthentications"+place, authentications.Items, err)
	proxies, err := c.networking.ProxyConfigs(namespace).List(ctx, everything)
	add(config, "ProxyConfigs"+place, proxies.Items, err)
	rules, err := c.networking.DestinationRules(namespace).List(ctx, everything)
	add(config, "DestinationRules"+place, rules.Items, err)
}

func add[Object runtime.Object](config *Config, what string, objects []Object, listErr error) {
	if listErr != nil {
		config.noteGap(fmt.Errorf("%s: %w", what, listErr))
		return
	}
	config.Notes = append(config.Notes, fmt.Sprintf("%s: %d", what, len(objects)))
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			config.noteGap(fmt.Errorf("one of the %s: %w", what, err))
			continue
		}
		config.documents = append(config.documents, string(document))
	}
}

func (c *Config) noteGap(err error) {
	if err != nil {
		c.Notes = append(c.Notes, "Could not read "+err.Error())
	}
}

// YAML gives the objects as plain manifests, under the notes as comments.
func (c *Config) YAML() []byte {
	var text strings.Builder
	for _, note := range c.Notes {
		text.WriteString("# " + strings.Join(strings.Fields(note), " ") + "\n")
	}
	for _, document := range c.documents {
		text.WriteString("---\n" + document)
	}
	return []byte(text.String())
}
