package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

var kubectl = sync.OnceValue(func() grammar {
	const (
		files    = "f,filename= k,kustomize= R,recursive "
		prints   = "o,output= template= show-managed-fields allow-missing-template-keys "
		writes   = prints + "dry-run field-manager= record "
		creates  = writes + "save-config validate "
		picks    = "l,selector= field-selector= all A,all-namespaces "
		removes  = "cascade force grace-period= timeout= wait "
		sets     = files + writes + "l,selector= all local "
		subjects = "clusterrole= role= user= group= serviceaccount= "
		rules    = "verb= resource= resource-name= "
		attaches = "i,stdin q,quiet pod-running-timeout= "
		data     = "from-file= from-env-file= from-literal= append-hash "
	)
	checks := map[string]valueCheck{
		"filename": eachPath(Manifests), "kustomize": onePath(Kustomization), "patch-file": onePath(Values),
		"from-file": keyedPaths, "from-env-file": eachPath(Data), "cert": onePath(Data), "key": onePath(Data),
		"output": checkOutput, "subresource": checkSubresource, "raw": checkRaw,
	}
	with := func(lists ...string) subcommand { return subcommand{options: optionsOf(checks, lists...)} }
	reading := func(lists ...string) subcommand { return subcommand{options: optionsOf(checks, lists...), reads: true} }
	running := func(lists ...string) subcommand {
		return subcommand{options: optionsOf(checks, lists...), trails: true}
	}
	service := with(creates, "tcp= clusterip= node-port= external-name=")
	return grammar{
		global: optionsOf(nil, "n,namespace= as= as-group= as-uid= request-timeout= v,v= warnings-as-errors match-server-version"),
		subcommands: map[string]subcommand{
			"apply": with(files, writes, removes,
				"l,selector= all server-side force-conflicts overwrite openapi-patch validate prune prune-allowlist= prune-whitelist= subresource="),
			"apply set-last-applied":  with(prints, "f,filename= create-annotation dry-run"),
			"apply view-last-applied": reading(files, "o,output= l,selector= all"),
			"replace":                 with(files, creates, removes, "subresource="),
			"patch":                   with(files, writes, "p,patch= patch-file= type= subresource= local"),
			"delete":                  with(files, picks, removes, "o,output= dry-run ignore-not-found now"),
			"label":                   with(files, writes, picks, "overwrite list local resource-version="),
			"annotate":                with(files, writes, picks, "overwrite list local resource-version="),

			"create":                        with(files, creates, "l,selector="),
			"create namespace":              with(creates),
			"create serviceaccount":         with(creates),
			"create configmap":              with(creates, data),
			"create secret generic":         with(creates, data, "type="),
			"create secret tls":             with(creates, "cert= key= append-hash"),
			"create secret docker-registry": with(creates, "from-file= append-hash docker-server= docker-username= docker-password= docker-email="),
			"create deployment":             running(creates, "image= port= r,replicas="),
			"create job":                    running(creates, "image= from="),
			"create cronjob":                running(creates, "image= schedule= restart="),
			"create service clusterip":      service,
			"create service nodeport":       service,
			"create service loadbalancer":   service,
			"create service externalname":   service,
			"create ingress":                with(creates, "rule= class= annotation= default-backend="),
			"create role":                   with(creates, rules),
			"create clusterrole":            with(creates, rules, "aggregation-rule= non-resource-url="),
			"create rolebinding":            with(creates, subjects),
			"create clusterrolebinding":     with(creates, subjects),
			"create quota":                  with(creates, "hard= scopes="),
			"create poddisruptionbudget":    with(creates, "selector= min-available= max-unavailable="),
			"create priorityclass":          with(creates, "value= description= global-default preemption-policy="),

			"exec": {options: optionsOf(nil, attaches, "c,container="), trails: true, operands: podAndCommand},
			"logs": reading("c,container= l,selector= p,previous all-containers all-pods ignore-errors limit-bytes= max-log-requests= pod-running-timeout=",
				"prefix since= since-time= tail= timestamps"),
			"run": running(creates, attaches, "attach rm",
				"image= image-pull-policy= env= port= l,labels= annotations= restart= command expose privileged overrides= override-type="),
			"expose": with(files, creates,
				"name= port= target-port= protocol= type= selector= l,labels= cluster-ip= external-ip= load-balancer-ip= session-affinity= overrides= override-type="),
			"scale":              with(files, writes, "l,selector= all replicas= current-replicas= resource-version= timeout="),
			"autoscale":          with(files, creates, "name= min= max= cpu-percent= cpu= memory="),
			"set image":          with(sets),
			"set env":            with(sets, "c,containers= e,env= from= keys= prefix= list overwrite resolve"),
			"set resources":      with(sets, "c,containers= limits= requests="),
			"set selector":       with(sets, "resource-version="),
			"set serviceaccount": with(sets),
			"set subject":        with(sets, "user= group= serviceaccount="),
			"rollout restart":    with(files, writes, "l,selector="),
			"rollout pause":      with(files, writes, "l,selector="),
			"rollout resume":     with(files, writes, "l,selector="),
			"rollout undo":       with(files, writes, "l,selector= to-revision="),
			"rollout status":     reading(files, "l,selector= revision= timeout= w,watch"),
			"rollout history":    reading(files, prints, "l,selector= revision="),

			"cordon":   with("l,selector= dry-run"),
			"uncordon": with("l,selector= dry-run"),
			"taint":    with(writes, "l,selector= all overwrite validate"),
			"drain": with("l,selector= dry-run force grace-period= timeout= chunk-size= pod-selector=",
				"ignore-daemonsets delete-emptydir-data delete-local-data disable-eviction skip-wait-for-delete-timeout="),
			"certificate approve": with(files, prints, "force"),
			"certificate deny":    with(files, prints, "force"),
			"auth reconcile":      with(files, prints, "dry-run remove-extra-permissions remove-extra-subjects"),

			"get": reading(files, prints, picks,
				"L,label-columns= chunk-size= ignore-not-found no-headers server-print show-kind show-labels sort-by= subresource= raw="),
			"describe":      reading(files, picks, "chunk-size= show-events"),
			"wait":          reading(files, prints, picks, "for= timeout= local"),
			"events":        reading(prints, "A,all-namespaces for= types= no-headers chunk-size="),
			"explain":       reading("o,output= api-version= R,recursive max-depth="),
			"auth can-i":    reading("A,all-namespaces list no-headers q,quiet subresource="),
			"auth whoami":   reading(prints),
			"api-resources": reading("o,output= api-group= categories= namespaced no-headers sort-by= verbs="),
			"api-versions":  reading(),
			"version":       reading("o,output= client short"),
			"kustomize":     {reads: true, operands: folders(Kustomization)},
		},
		aliases: map[string]string{
			"create ns": "create namespace", "create sa": "create serviceaccount", "create cm": "create configmap", "create deploy": "create deployment",
			"create cj": "create cronjob", "create svc": "create service", "create ing": "create ingress", "create resourcequota": "create quota",
			"create pdb": "create poddisruptionbudget", "create pc": "create priorityclass", "set sa": "set serviceaccount",
		},
		reasons: because(map[string]string{
			"starts another program":             "edit, diff, plugin, krew, apply edit-last-applied, --edit, --enable-helm, --helm-command, --enable-alpha-plugins",
			"needs a terminal":                   "attach, debug, --tty, -t",
			"could reach another server":         "proxy, --server, -s, --insecure-skip-tls-verify, --tls-server-name",
			"chooses a cluster or credentials":   "config, create token, --kubeconfig, --context, --cluster, --token, --client-key, --client-certificate, --certificate-authority",
			"reaches files outside the scenario": "cp, --kuberc, --cache-dir, --profile, --profile-output, --log-file, --load-restrictor",
			"never ends":                         "port-forward, --watch, -w, --watch-only, --follow",
		}),
	}
})

// checkOutput refuses the formats that read their template from a file.
func checkOutput(_ *Line, value string) error {
	format, _, _ := strings.Cut(value, "=")
	allowed := strings.Fields("json yaml kyaml name wide table plaintext plaintext-openapiv2 jsonpath jsonpath-as-json go-template template custom-columns")
	if !slices.Contains(allowed, format) {
		return fmt.Errorf("%q is not allowed; use one of %s", format, strings.Join(allowed, ", "))
	}
	return nil
}

// checkSubresource refuses those of the core kinds that are not about an object. An APIService may have any other.
func checkSubresource(_ *Line, value string) error {
	if slices.Contains([]string{"proxy", "exec", "attach", "portforward", "log", "token"}, value) || strings.Contains(value, "/") {
		return fmt.Errorf("%q is not allowed; name one that holds a part of an object, such as status", value)
	}
	return nil
}

// checkRaw takes a path on the API server. The gateway decides whether a step may ask for it.
func checkRaw(_ *Line, value string) error {
	if !strings.HasPrefix(value, "/") || strings.HasPrefix(value, "//") {
		return fmt.Errorf("%q is not allowed; give a path on the cell's API server, like /apis/apps/v1", value)
	}
	return nil
}

func podAndCommand(line *Line) error {
	if len(line.Operands) != 1 || len(line.trailing) == 0 {
		return errors.New("kubectl exec takes one pod, and its command after --, like [exec, web, --, cat, /etc/hosts]")
	}
	return nil
}

// ReachesContainer reports whether the command reads a container's output or runs a program in it, which takes a real node.
func (l Line) ReachesContainer() bool {
	return l.Subcommand == "exec" || l.Subcommand == "logs" || l.IsOn("attach") || l.IsOn("stdin")
}
