import {createServer} from "node:http";
import {text} from "node:stream/consumers";
import {ChatLlamaCpp} from "@langchain/community/chat_models/llama_cpp";

const model = await ChatLlamaCpp.initialize({modelPath: process.env.MODEL ?? "/models/model.gguf", gpuLayers: 99});

createServer(async (request, response) => response.end((await model.invoke(await text(request))).content)).listen(3000);
