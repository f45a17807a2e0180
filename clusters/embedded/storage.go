package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"k8s.io/client-go/rest"
)

// This file reads and writes etcd without the API server.

// record is a key with its value, as etcd's JSON gateway has them.
type record struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// recordsPerWrite stays under etcd's limits on a transaction, which are 128 operations and 1.5 MiB.
const recordsPerWrite = 100

// RestoreCRD writes a CRD, as an API server has stored it, straight into etcd.
// Taking one in through the API costs that server three passes over its whole schema.
func (c *cluster) RestoreCRD(ctx context.Context, name string, stored []byte) error {
	return c.putRecords(ctx, []record{{[]byte("/registry/apiextensions.k8s.io/customresourcedefinitions/" + name), stored}})
}

func (c *cluster) putRecords(ctx context.Context, records []record) error {
	type operation struct {
		Put record `json:"request_put"`
	}
	for some := range slices.Chunk(records, recordsPerWrite) {
		var operations []operation
		for _, one := range some {
			operations = append(operations, operation{one})
		}
		body, _ := json.Marshal(map[string][]operation{"success": operations}) // It holds only bytes.
		if _, err := c.callEtcd(ctx, "txn", body); err != nil {
			return err
		}
	}
	return nil
}

// records returns every one of the cluster's objects.
func (c *cluster) records(ctx context.Context) ([]record, error) {
	body, _ := json.Marshal(map[string][]byte{"key": []byte("/registry/"), "range_end": []byte("/registry0")}) // It holds only bytes.
	answer, err := c.callEtcd(ctx, "range", body)
	if err != nil {
		return nil, err
	}
	var found struct{ Kvs []record }
	err = json.Unmarshal(answer, &found)
	return found.Kvs, err
}

func (c *cluster) callEtcd(ctx context.Context, method string, body []byte) ([]byte, error) {
	config := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: c.path("etcd-ca.crt"), CertFile: c.path("etcd.crt"), KeyFile: c.path("etcd.key")}}
	secure, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+c.addresses.etcdHTTP.String()+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{TLSClientConfig: secure, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("etcd answers %s: %s", response.Status, answer)
	}
	return answer, errors.Join(err, response.Body.Close())
}
